def routes(resolver):
    for each in resolver.url_patterns:
        below = routes(each) if hasattr(each, "url_patterns") else [""]
        yield from (f"{each.pattern}{rest}" for rest in below)
