def views(resolver):
    """Each route, with its view."""
    for each in resolver.url_patterns:
        below = views(each) if hasattr(each, "url_patterns") else [("", each.callback)]
        yield from ((f"{each.pattern}{rest}", view) for rest, view in below)


def routes(resolver):
    return (route for route, _ in views(resolver))
