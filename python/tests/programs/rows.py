"""Row as a Python value."""

from pyflink.common import Row, RowKind

named = Row(name="Ada", age=36)
plain = Row("Ada", 36, None, [1.5], Row(1))
for value in (named, plain, Row.of_kind(RowKind.DELETE, 1, "x"), Row("name", "age")("Bo", 4)):
    print(value, repr(value), len(value), list(value), value.get_row_kind())
print(named.name, named["age"], named[0], plain[1:3], "Ada" in named)
print(named.as_dict(), Row(who=named).as_dict(recursive=True))
print(named == Row(name="Ada", age=36), named == Row("Ada", 36), Row(1, 2) == Row(1, 2))
named["age"] = 37
named.set_row_kind(RowKind.UPDATE_AFTER)
print(named, repr(named), [(kind.name, kind.value, str(kind)) for kind in RowKind])
pair = Row(1, 2)
pair.set_field_names(["a", "b"])
print(repr(pair), pair.b)
for mistake in (lambda: named.height, lambda: named["height"], lambda: plain.as_dict(), lambda: Row(1, a=2)):
    try:
        mistake()
    except Exception as error:
        print(type(error).__name__)
