def main(loop):
    print("script starts")
    loop.set_timeout(lambda: print("timeout"), 0)
    loop.Promise.resolve().then(lambda _: print("promise"))
    print("script ends")
