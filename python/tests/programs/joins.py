"""Inner and outer joins."""

from pyflink.table import EnvironmentSettings, TableEnvironment

t_env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    print(table.get_resolved_schema())
    for line in sorted(map(repr, table.execute().collect())):
        print(line)


people = t_env.from_elements([(1, "Ada"), (2, "Bo"), (3, "Cy")], ["id", "name"])
pets = t_env.from_elements([(1, "cat", 3), (1, "eel", 9), (4, "dog", 5), (None, "fox", 1)], ["owner", "pet", "age"])
owns = people.id == pets.owner
show(people.join(pets, owns))
show(people.join(pets).where(owns & (pets.age > 5)).select(people.name, pets.pet))
show(people.left_outer_join(pets, owns & (pets.age < 5)))
show(people.right_outer_join(pets, owns))
show(people.full_outer_join(pets, owns).select(people.name, pets.pet))
try:
    people.join(people)
except Exception:
    print("the columns of a join must have different names")
