"""Random JavaScript over the whole language, written with every kind of space between its tokens.

A form is tokens with spaces between. `<name>` stands for one of that name's forms, `<name+a-b>`
also changes what is allowed inside, and `?flag` at its start keeps a form to where that is so.
`~` stands where no line may break. A program need not be valid: then both engines must refuse it.
"""

import random
import re

# `<body…>` and `<params…>` of each kind of function
_ARROW = "-await-yield-loop-switch-label-block+return"
_PLAIN = _ARROW + "-super+args"
_METHOD = _PLAIN + "+super"


def _functions(head, flags):
    kinds = [("", "", ""), ("", "*", "+yield"), ("async ~", "", "+await")]
    kinds += [("async ~", "", "+await"), ("async ~", "*", "+await+yield")]
    return [
        f"{head.format(is_async, star)} ~ ( <params{flags}-return> ) <body{flags}{more}>"
        for is_async, star, more in kinds
    ]


def _forms(text):
    return [form.strip() for form in re.split(r" ¦ |\n", text) if form.strip()]


FORMS = {
    "name": _forms("a ¦ b ¦ c ¦ a ¦ b ¦ é ¦ 变量 ¦ $ ¦ of ¦ get ¦ awaited ¦ \\u0061"),
    "own": ["g", "\\u0067"],
    "word": _forms("""p ¦ q ¦ p ¦ then ¦ async ¦ await ¦ get ¦ static ¦ ñ ¦ 'p' ¦ "a·b" ¦ 7"""),
    "key": _forms("<word> ¦ <word> ¦ <word> ¦ [ <value> ]"),
    "property": _forms("p ¦ q ¦ name ¦ length ¦ await ¦ async ¦ catch ¦ arguments ¦ eval ¦ ñ"),
    "literal": _forms(r"""
        0 ¦ 1 ¦ 2 ¦ 1_0 ¦ .5 ¦ 3n ¦ null ¦ undefined ¦ true ¦ "await·x" ¦ '😀é' ¦ "/*" ¦ '}\n('
        /await[/}]\//u.source ¦ `yield⏎//·${1}` ¦ String.raw`\u⏎\x` ¦ 'a\⏎b' ¦ "  "
    """),
    "atom": _forms("""
        <name> ¦ <name> ¦ <literal> ¦ <literal> ¦ g ¦ this ¦ later ( <literal> ) ¦ thenable ( 4 )
        ?args arguments [ 0 ] ¦ ?args arguments . length ¦ ?args new . target ¦ ?super super . p
        ?args ( { arguments } ) ¦ ?private this ?. #p ¦ ?private ( #p in Object ( this ) )
    """),
    "primary": _forms("""
        <atom> ¦ <atom> ¦ ( <expression> ) ¦ log ( <value> ) ¦ log ( <value> ) ¦ [ <arguments> ]
        ( <object> ) ¦ `a${ <expression> }⏎é${ <value> }` ¦ log `${ <value> }`
        use ( <callable> , <arguments> ) ¦ use ( <callable> ) ¦ use ( <object> ) ¦ use ( <class> )
        use ( <name> , <value> ) ¦ ( <callable> ) ( <arguments> ) ¦ ( <callable> ) . <property>
        later ( <value> ) . then ( <callable> ) ¦ later ( <value> ) . finally ( <callable> )
        failing ( <value> ) . catch ( <callable> , ) ¦ Promise . all ( [ <arguments> ] )
        <primary> ?. <property> ¦ <primary> ?. [ <value> ] ¦ log ?. ( <value> ) ¦ box . <property>
        new ( <class> ) ( <arguments> ) ¦ ?super super . q ?. ( )
        eval ( "log(typeof·a,this)" ) ¦ eval ( "(async()=>log(await·b))()" ) ¦ text ( <callable> )
        ?private use ( this ?. #m ) ¦ ?super ( super . p = <value> )
    """),
    "unary": _forms("""
        <primary> ¦ <primary> ¦ <primary> ¦ <primary> ¦ typeof <unary> ¦ void <unary> ¦ ! <unary>
        - <primary> ¦ <name> ~ ++ ¦ -- <name> ¦ delete box . <property>
        ?await await <unary> ¦ ?await await <unary> ¦ ?await await <primary>
        ?await await failing ( 5 ) ¦ ?await await new Promised ( <callable> )
    """),
    "operator": _forms("+ ¦ - ¦ * ¦ / ¦ < ¦ > ¦ === ¦ && ¦ || ¦ & ¦ >>>"),
    "value": _forms("""
        <unary> ¦ <unary> ¦ <unary> ¦ <unary> ¦ <unary> <operator> <unary> ¦ <primary> ?? <unary>
        <unary> ? <value> : <value> ¦ <name> = <value> ¦ <name> ||= <value> ¦ <name> += <value>
        box . <property> = <value> ¦ <name> = <callable> ¦ [ <name> , ... <name> ] = <iterable>
        ( { <name> = <value> , p : box . q } = box ) ¦ ( <unary> ) ** <unary> ¦ ( "p" in box )
        ?yield yield ~ <value> ¦ ?yield yield ~ <value> ¦ ?yield yield
        ?yield yield ~ * <iterable>
    """),
    "expression": _forms("<value> ¦ <value> ¦ <value> ¦ <value> , <value>"),
    "arguments": _forms("<value> ¦ <value> , <value> , ¦ ... <iterable> ¦ <callable>"),
    "iterable": _forms(
        f"""
        [ 1 , later ( 2 ) ] ¦ [ <arguments> ] ¦ "é😀" ¦ counted ( ) ¦ ?await counted ( true )
        ( function * ( ) <body{_PLAIN}+yield> ) ( )
        ?await ( async ~ function * ( ) <body{_PLAIN}+yield+await> ) ( )
    """
    ),
    "pattern": _forms("""
        <name> ¦ <name> ¦ <name> ¦ { <name> = <value> } ¦ { length : <name> , ... others }
        [ <name> = <callable> , , ] ¦ { [ <value> ] : <name> }
    """),
    "params": _forms(
        "~ ¦ ~ ¦ <name> ¦ <pattern> = <value> ¦ x , y = <value> , ¦ <name> , ... rest"
    ),
    "body": _forms("""
        { <statements> } ¦ { <statements> return ~ <expression> } ¦ { return ~ <value> <end> }
        { <statements> } ¦ { }
    """),
    "callable": [
        *_functions("{} function {}", _PLAIN),
        *_functions("{} function {} <own>", _PLAIN),
        f'function ( ) {{ "use·strict" <end> <statements{_PLAIN}-sloppy> }}',
        f'async ~ ( ) ~ => {{ "use·strict" <end> <statements{_ARROW}+await-sloppy> }}',
        *(
            f"{is_async} {params} ~ => <{body}{_ARROW}{more}>"
            for is_async, more in [("", ""), ("async ~", "+await"), ("async ~", "+await")]
            for params in ("<name>", f"( <params{_ARROW}> )")
            for body in ("value", "body")
        ),
    ],
    "method": [
        *_functions("{} {} <key>", _METHOD),
        f"get <key> ~ ( ) <body{_METHOD}>",
        f"set <key> ~ ( x ) <body{_METHOD}>",
    ],
    "object": _forms("{ <member> } ¦ { <member> , <member> , } ¦ { __proto__ : box , <method> }"),
    "member": _forms("""
        <name> ¦ <method> ¦ <method> ¦ <key> : <value> ¦ <word> : <callable> ¦ ... <value>
    """),
    "class": _forms("class <heritage> ¦ class <name> <heritage>"),
    "heritage": _forms(f"""
        {{ <element> <element> }} ¦ extends Base {{ <element> <element> }}
        extends Base {{ constructor ~ ( x ) {{ super ( x ) ; <statements{_METHOD}> }} <element> }}
        {{ #p = 1 <end> <hidden+private> <element+private> q ~ ( ) {{ use ( this . #m ) }} }}
    """),
    "hidden": _functions("{} {} #m", _METHOD),
    "element": _forms(f"""
        <method> ¦ <method> ¦ static <method> ¦ ; ¦ <key> ; ¦ static ⏎ q <end> ¦ <field>
        static <field>
        static {{ <statements{_METHOD}-args-return> }}
    """),
    "field": [
        f"<key> ~ = <value{_METHOD}-args-return> <end>",
        f"<word> ~ = <callable{_METHOD}-args-return> <end>",
    ],
    "end": ["~ ;", "~ ;", "~ ;", "⏎"],
    "statements": _forms("<item> ¦ <item> <item> ¦ <item> <item> <item>"),
    "declared": _functions("{} function {} f", _PLAIN),
    "item": _forms("""
        <statement> ¦ <statement> ¦ <statement> ¦ <statement> ¦ <statement> ¦ <statement>
        <statement> ¦ <statement> ¦ { let <pattern> = <value> <end> <statements> }
        { const x = <callable> , y = <value> <end> use ( x ) <end> <statement> }
        { use ( f ) <end> <declared> } ¦ { <declared> use ( f ) } ¦ { class K <heritage> use ( K ) }
        { using ~ x = resource ( ) <end> <statements> }
        ?await { await ~ using ~ x = resource ( ) <end> <statements> }
    """),
    "round": ["<statement+loop>", "{ <statements+loop> }"],
    "statement": _forms("""
        log ( <value> ) <end> ¦ log ( <value> ) <end> ¦ <expression> <end> ¦ <expression> <end> ¦ ;
        use ( <callable> , 1 ) <end> ¦ var <pattern> = <value> <end> ¦ { <statements> }
        if ( <expression> ) <statement> ¦ if ( more ( ) ) <statement> else <statement>
        <loop> ¦ <loop> ¦ ?!label outer : <loop+label> ¦ ?!label inner : outer : <loop+label>
        ?!block block : { <statements+block> if ( more ( ) ) break ~ block <end> log ( 6 ) }
        try { <statements> } catch ( <pattern> ) { <statements> }
        try { <statements> } catch ( error ) { log ( error ) } finally { <statements> }
        try { <statements> } finally { <statements> } ¦ try { <statements> } catch { }
        switch ( <value> ) { case <value> : <statements+switch> default : <statements+switch> }
        if ( more ( ) ) throw ~ <expression> <end> ¦ ?sloppy with ( box ) <statement>
        ?return return ~ <expression> <end> ¦ ?return return <end> ¦ ?switch break <end>
        ?loop break <end> ¦ ?loop continue <end> ¦ ?await await <unary> <end>
        ?label break ~ outer <end> ¦ ?label continue ~ outer <end> ¦ ?yield yield ~ <value> <end>
    """),
    "loop": _forms("""
        while ( more ( ) ) <round> ¦ do <round> while ( more ( ) ) <end>
        for ( let i = <value> ; more ( ) ; <expression> ) <round> ¦ for ( ; more ( ) ; ) <round>
        for ( let <pattern-await-yield> of <iterable> ) <round>
        for ( var <name> ~ in box ) <round>
        for ( box . p of <iterable> ) <round> ¦ for ( using ~ x of [ resource ( ) ] ) <round>
        ?await for await ( let <pattern-await-yield> of <iterable> ) <round>
        ?await for await ( <name> of <iterable> ) <round>
        ?await for ( await ~ using ~ x of [ resource ( ) , null ] ) <round>
    """),
}
_PLACEHOLDER = re.compile(r"<([a-z]+)((?:[+-][a-z]+)*)>")
_SPACES = [" ", "\t", "/* é await */", " /**/ "]
# QuickJS takes a wide space for the end of a line after `async`.
_BREAKS = ["\u00a0", "\n", "\r\n", " // } 😀 async\n", "\n\n  "]
# Where the depth has run out, these take the place of the forms that would go deeper.
_SHALLOW = {
    **dict.fromkeys(("value", "unary", "primary"), ("<atom>",)),
    "statement": ["log ( <atom> ) <end>"],
    "item": ["<statement>"],
    "pattern": ["<name>"],
}


def _is_allowed(form, flags):
    needed = form.split()[0][1:] if form.startswith("?") else None
    return not needed or (needed[1:] not in flags if needed[0] == "!" else needed in flags)


def _expand(name, flags, depth, chance):
    forms = _SHALLOW.get(name, FORMS[name]) if depth <= 0 else FORMS[name]
    form = chance.choice([form for form in forms if _is_allowed(form, flags)])
    for word in form.split(" ")[form.startswith("?") :]:
        if place := _PLACEHOLDER.fullmatch(word):
            inner = set(flags)
            for sign, flag in re.findall(r"([+-])([a-z]+)", place[2]):
                (inner.add if sign == "+" else inner.discard)(flag)
            if place[1] in ("class", "heritage"):
                inner.discard("sloppy")
            yield from _expand(place[1], inner, depth - chance.choice([0, 1, 1]), chance)
        elif word:
            yield word.replace("·", " ").replace("⏎", "\n")


def _needs_space(before, after):
    is_word = [bool(re.match(r"[\w$#\\.]", sign)) for sign in (before[-1], after[0])]
    return all(is_word) or (before[-1] in "+-*/<>=!&|?" and after[0] in "+-*/<>=!&|?.")


def pieces(seed, is_module):
    """Tokens, each with the space before it."""
    chance = random.Random(seed)
    flags = {"await"} if is_module else {"sloppy"}
    oddness, is_tight = chance.choice([0, 0.03, 0.15]), chance.random() < 0.3
    result, before, may_break = [], ";", True
    for _ in range(3):
        start = chance.choice(["statement", "item", "called", "called"])
        tokens = list(_expand("callable" if start == "called" else start, flags, 7, chance))
        for token in ["use", "(", *tokens, ")", ";"] if start == "called" else tokens:
            if token == "~":
                may_break = False
                continue
            space = "" if is_tight and not _needs_space(before, token) else " "
            if chance.random() < oddness:
                space = " " * (before[-1] == "/") + chance.choice(_SPACES + _BREAKS * may_break)
            result.append(space + token)
            before, may_break = token, True
    return result
