from differential.languages.base import Language, types


class Json(Language):
    name = "json"
    content = "data"
    grammar = "json"
    is_manifest = True

    strings = types("string")
    blocks = types("object")
    lists = types("array")
    sequences = lists
    entries = types("pair")
    variables = entries
    wrappers = types("document")

    layout = "free"
    indented = False
    line_ends = False
