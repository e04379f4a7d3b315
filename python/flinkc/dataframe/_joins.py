"""Joins of frames, with each other and with their own collections."""

from __future__ import annotations

from flinkc.dataframe.functions import udtf
from flinkc.table import Expression, Table
from flinkc.table.expression import apply, as_columns
from flinkc.table.expressions import and_, coalesce, col, lit
from flinkc.table.types import ArrayType, MapType, RowType

_METHODS = {
    "inner": "join",
    "cross": "join",
    "left": "left_outer_join",
    "right": "right_outer_join",
    "full": "full_outer_join",
    "outer": "full_outer_join",
    "semi": "semi_join",
    "anti": "anti_join",
}
_POSITION = "$position"


def join(left: Table, right: Table, how: str, on: object, left_on: object, right_on: object) -> Table:
    if how not in _METHODS:
        raise ValueError(f"how is {how!r}, and must be one of {', '.join(_METHODS)}")
    ways = (on is not None) + (left_on is not None or right_on is not None)
    if ways != (how != "cross") or (left_on is None) != (right_on is None):
        raise ValueError("give `on`, or both `left_on` and `right_on`; a cross join takes neither")
    ours, theirs = (as_columns(on if keys is None else keys) for keys in (left_on, right_on))
    if how == "cross" or (isinstance(on, Expression) and repr(on) not in left._names()):
        return left._join(_METHODS[how], right._value, on)
    if len(ours) != len(theirs) or not ours:
        raise ValueError("both sides need the same number of keys, and at least one")

    # The right side's keys get columns of their own, since their names may be taken.
    keys, is_paired = [f"$key{index}" for index in range(len(theirs))], how not in ("semi", "anti")
    shared = {repr(it): key for it, other, key in zip(ours, theirs, keys, strict=True) if repr(it) == repr(other)}
    kept = [name for name in right._names() if is_paired and name not in shared]
    right = right.select(*map(Expression.alias, theirs, keys), *map(col, kept))
    equalities = [it == col(key) for it, key in zip(ours, keys, strict=True)]
    joined = left._join(_METHODS[how], right._value, and_(*equalities) if len(equalities) > 1 else equalities[0])

    def merged(name: str) -> Expression:
        if name not in shared or how not in ("right", "full", "outer"):
            return col(name)
        return (col(shared[name]) if how == "right" else coalesce(col(name), col(shared[name]))).alias(name)

    return joined.select(*map(merged, left._names()), *map(col, kept))


def explode(table: Table, names: list[str], outputs: list[str], drops_empty: bool) -> Table:
    types = [table.get_schema().get_field_data_type(name) for name in names]
    lateral = table.join_lateral if drops_empty else table.left_outer_join_lateral
    if len(names) == 1 and not (isinstance(types[0], ArrayType) and isinstance(types[0].element_type, RowType)):
        outputs = outputs or (["key", "value"] if isinstance(types[0], MapType) else names)
        parts = [f"$part{index}" for index in range(len(outputs))]
        joined = lateral(apply("UNNEST", col(names[0])).alias(*parts))
        replacements = {names[0]: [col(part).alias(output) for part, output in zip(parts, outputs, strict=True)]}
    else:
        if not all(isinstance(it, ArrayType) for it in types) or len(outputs) not in (0, len(names)):
            raise ValueError("to zip columns, each must be an array, and output_column must have a name for each")
        positions = udtf(lambda *sizes: range(1, max(sizes) + 1), return_dtype="INT", name="positions")
        joined = lateral(positions(*(coalesce(col(name).cardinality, lit(0)) for name in names)).alias(_POSITION))
        pairs = zip(names, outputs or names, strict=True)
        replacements = {name: [col(name).at(col(_POSITION)).alias(output)] for name, output in pairs}
    return joined.select(*(column for name in table._names() for column in replacements.get(name, [col(name)])))
