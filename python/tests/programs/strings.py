"""String and hash expressions."""

from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import concat, concat_ws, lit

t_env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    table.print_schema()
    rows = list(table.execute().collect())
    for i, name in enumerate(table.get_schema().get_field_names()):
        print(name, [r[i] for r in rows])


table = t_env.from_elements([(" green tea 42 ", "https://example.org/a?q=1"), (None, None)], ["s", "url"])
s, url = table.s, table.url
show(table.select(s.upper_case, s.lower_case, s.init_cap, s.char_length, s.reverse, s.trim(), s.ltrim(), s.rtrim()))
show(table.select(s.trim_leading(), s.trim_trailing(), url.btrim("h1"), s.substring(2, 5), s.substr(8), s.left(3)))
show(table.select(s.right(3), s.lpad(16, "*"), s.rpad(3, "*"), s.repeat(2), s.replace("e", "3"), s.overlay("X", 2, 5)))
show(table.select(s.like("%tea%"), s.similar("%[0-9]+ "), url.starts_with("http"), url.ends_with("2")))
show(table.select(lit("tea").position(s), s.instr("tea"), lit("e").locate(s), s.split_index(" ", 1), s.split("e")))
show(
    table.select(s.regexp(r"\d+"), s.regexp_replace(r"\s+", "_"), s.regexp_extract(r"(\d)(\d)", 2), s.regexp_count("e"))
)
show(table.select(concat(s, "!"), concat_ws("-", s, "x"), s + "?", url.parse_url("HOST"), url.url_encode()))
show(table.select(s.to_base64, s.encode("UTF-8"), s.translate("ge", "GE"), s.hex, lit("a=1").str_to_map()))
show(table.select(s.md5, s.sha1, s.sha224, s.sha256, s.sha384, s.sha512, s.sha2(256)))
