class NoScript(Exception):
    pass


def write_script(k, f):
    raise NoScript("todo")
