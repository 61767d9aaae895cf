"""A space's conditions, in terms that every peer has."""


def as_memberships(space, condition, every, any_, member):
    """Built from `member(parameter, values)`, and from `every` and `any_` of a list of those."""
    if condition.op in ("and", "or"):
        parts = [as_memberships(space, each, every, any_, member) for each in condition.args]
        return every(parts) if condition.op == "and" else any_(parts)
    test = condition.args[0] if condition.op == "not" else condition
    assert test.op == "is", condition
    parent = space.parameters[space.index[test.name]]
    return member(parent, [v for v in parent.values if (v in test.labels) == (test is condition)])
