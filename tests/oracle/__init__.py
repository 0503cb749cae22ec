"""Random programs, run on loopglass and on the real engines so that their output can be compared.

program.py        a program as data, and its JavaScript and Python source
generator.py      seeded programs of promises and async functions, for any host
node_programs.py  Node's statements on top of those
real_node.py      runs JavaScript on Node 26, on a virtual clock or the real one
compare_node.py   compares, shrinks what differs, and records results in recorded/
"""
