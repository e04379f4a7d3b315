"""SQL's types."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, TypeVar

from flinkc import _native
from flinkc.common.types import Row as Row
from flinkc.common.types import RowKind as RowKind

_LONGEST = 2**31 - 1

Self = TypeVar("Self", bound="DataType")


class DataType:
    """A type, with whether it allows NULL."""

    _name: ClassVar[str]

    def __init__(self, nullable: bool = True) -> None:
        self._nullable = nullable

    def _parameters(self) -> list[Any]:
        return []

    def _describe(self) -> _native.Description:
        parameters = (it._describe() if isinstance(it, DataType | RowField) else it for it in self._parameters())
        return (self._name, self._nullable, *parameters)

    def _with(self: Self, nullable: bool) -> Self:
        other = copy.copy(self)
        other._nullable = nullable
        return other

    def not_null(self: Self) -> Self:
        return self._with(nullable=False)

    def nullable(self: Self) -> Self:
        return self._with(nullable=True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DataType) and self._describe() == other._describe()

    def __hash__(self) -> int:
        return hash(self._describe())

    def __str__(self) -> str:
        return type(self).__name__.removesuffix("Type").upper()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join([*map(repr, self._parameters()), str(self._nullable).lower()])})"


class NullType(DataType):
    _name = "NULL"


class BooleanType(DataType):
    _name = "BOOLEAN"


class TinyIntType(DataType):
    _name = "TINYINT"


class SmallIntType(DataType):
    _name = "SMALLINT"


class IntType(DataType):
    _name = "INT"


class BigIntType(DataType):
    _name = "BIGINT"


class FloatType(DataType):
    _name = "FLOAT"


class DoubleType(DataType):
    _name = "DOUBLE"


class DateType(DataType):
    _name = "DATE"


class YearMonthIntervalType(DataType):
    _name = "INTERVAL MONTH"


class DayTimeIntervalType(DataType):
    _name = "INTERVAL SECOND"


class DecimalType(DataType):
    _name = "DECIMAL"

    def __init__(self, precision: int = 10, scale: int = 0, nullable: bool = True) -> None:
        super().__init__(nullable)
        self.precision, self.scale = precision, scale

    def _parameters(self) -> list[Any]:
        return [self.precision, self.scale]


class _WithLength(DataType):
    def __init__(self, length: int = 1, nullable: bool = True) -> None:
        super().__init__(nullable)
        self.length = length

    def _parameters(self) -> list[Any]:
        return [self.length]


class CharType(_WithLength):
    _name = "CHAR"


class VarCharType(_WithLength):
    _name = "VARCHAR"


class BinaryType(_WithLength):
    _name = "BINARY"


class VarBinaryType(_WithLength):
    _name = "VARBINARY"


class _WithPrecision(DataType):
    def __init__(self, precision: int = 6, nullable: bool = True) -> None:
        super().__init__(nullable)
        self.precision = precision

    def _parameters(self) -> list[Any]:
        return [self.precision]


class TimeType(_WithPrecision):
    _name = "TIME"


class TimestampType(_WithPrecision):
    _name = "TIMESTAMP"


class LocalZonedTimestampType(_WithPrecision):
    _name = "TIMESTAMP_LTZ"


class _WithElement(DataType):
    def __init__(self, element_type: DataType, nullable: bool = True) -> None:
        super().__init__(nullable)
        self.element_type = element_type

    def _parameters(self) -> list[Any]:
        return [self.element_type]


class ArrayType(_WithElement):
    _name = "ARRAY"


class MultisetType(_WithElement):
    _name = "MULTISET"


class MapType(DataType):
    _name = "MAP"

    def __init__(self, key_type: DataType, value_type: DataType, nullable: bool = True) -> None:
        super().__init__(nullable)
        self.key_type, self.value_type = key_type, value_type

    def _parameters(self) -> list[Any]:
        return [self.key_type, self.value_type]


class RowField:
    """A field of a `ROW`."""

    def __init__(self, name: str, data_type: DataType, description: str | None = None) -> None:
        self.name, self.data_type, self.description = name, data_type, description

    def _describe(self) -> _native.Description:
        return self.name, self.data_type._describe()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RowField) and self._describe() == other._describe()

    def __str__(self) -> str:
        return f"RowField({self.name}, {self.data_type})"

    def __repr__(self) -> str:
        return f"RowField({self.name}, {self.data_type!r}, {self.description or '...'})"


class RowType(DataType):
    _name = "ROW"

    def __init__(self, fields: Iterable[RowField] | None = None, nullable: bool = True) -> None:
        super().__init__(nullable)
        self.fields = list(fields or [])

    def _parameters(self) -> list[Any]:
        return self.fields

    def add(self, field: RowField | str, data_type: DataType | None = None) -> RowType:
        self.fields.append(field if isinstance(field, RowField) else RowField(field, resolve(data_type)))
        return self

    def field_names(self) -> list[str]:
        return [field.name for field in self.fields]

    def field_types(self) -> list[DataType]:
        return [field.data_type for field in self.fields]

    def __iter__(self) -> Iterator[RowField]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __getitem__(self, key: int | str) -> RowField:
        return self.fields[self.field_names().index(key) if isinstance(key, str) else key]

    def __repr__(self) -> str:
        return f"RowType({','.join(map(repr, self.fields))})"


def _classes(base: type[DataType]) -> Iterator[Any]:
    for subclass in base.__subclasses__():
        yield from [subclass] if "_name" in vars(subclass) else _classes(subclass)


_BY_NAME = {found._name: found for found in _classes(DataType)}


def from_description(description: _native.Description) -> Any:
    """The type that the native module describes so."""
    name, nullable, *parameters = description
    if name == "ROW":
        return RowType([RowField(field, from_description(ty)) for field, ty in parameters], nullable)
    return _BY_NAME[name](*(from_description(it) if isinstance(it, tuple) else it for it in parameters), nullable)


def resolve(data_type: object) -> DataType:
    """A type that may be given as SQL, or as one of the DataFrame API."""
    if isinstance(data_type, str):
        data_type = from_description(_native.resolve_type(data_type))
    data_type = getattr(data_type, "_table_type", data_type)
    if not isinstance(data_type, DataType):
        raise TypeError(f"{data_type!r} is no type; use DataTypes, or the type's name in SQL")
    return data_type


def native_type(data_type: object) -> _native.Value:
    return _native.data_type(resolve(data_type)._describe())


class DataTypes:
    """Makes types."""

    @staticmethod
    def BOOLEAN(nullable: bool = True) -> BooleanType:
        return BooleanType(nullable)

    @staticmethod
    def TINYINT(nullable: bool = True) -> TinyIntType:
        return TinyIntType(nullable)

    @staticmethod
    def SMALLINT(nullable: bool = True) -> SmallIntType:
        return SmallIntType(nullable)

    @staticmethod
    def INT(nullable: bool = True) -> IntType:
        return IntType(nullable)

    @staticmethod
    def BIGINT(nullable: bool = True) -> BigIntType:
        return BigIntType(nullable)

    @staticmethod
    def FLOAT(nullable: bool = True) -> FloatType:
        return FloatType(nullable)

    @staticmethod
    def DOUBLE(nullable: bool = True) -> DoubleType:
        return DoubleType(nullable)

    @staticmethod
    def DECIMAL(precision: int, scale: int, nullable: bool = True) -> DecimalType:
        return DecimalType(precision, scale, nullable)

    @staticmethod
    def CHAR(length: int, nullable: bool = True) -> CharType:
        return CharType(length, nullable)

    @staticmethod
    def VARCHAR(length: int, nullable: bool = True) -> VarCharType:
        return VarCharType(length, nullable)

    @staticmethod
    def STRING(nullable: bool = True) -> VarCharType:
        return VarCharType(_LONGEST, nullable)

    @staticmethod
    def BINARY(length: int, nullable: bool = True) -> BinaryType:
        return BinaryType(length, nullable)

    @staticmethod
    def VARBINARY(length: int, nullable: bool = True) -> VarBinaryType:
        return VarBinaryType(length, nullable)

    @staticmethod
    def BYTES(nullable: bool = True) -> VarBinaryType:
        return VarBinaryType(_LONGEST, nullable)

    @staticmethod
    def DATE(nullable: bool = True) -> DateType:
        return DateType(nullable)

    @staticmethod
    def TIME(precision: int = 0, nullable: bool = True) -> TimeType:
        return TimeType(precision, nullable)

    @staticmethod
    def TIMESTAMP(precision: int = 6, nullable: bool = True) -> TimestampType:
        return TimestampType(precision, nullable)

    @staticmethod
    def TIMESTAMP_LTZ(precision: int = 6, nullable: bool = True) -> LocalZonedTimestampType:
        return LocalZonedTimestampType(precision, nullable)

    @staticmethod
    def ARRAY(element_type: DataType, nullable: bool = True) -> ArrayType:
        return ArrayType(element_type, nullable)

    @staticmethod
    def MULTISET(element_type: DataType, nullable: bool = True) -> MultisetType:
        return MultisetType(element_type, nullable)

    @staticmethod
    def MAP(key_type: DataType, value_type: DataType, nullable: bool = True) -> MapType:
        return MapType(key_type, value_type, nullable)

    @staticmethod
    def ROW(row_fields: Iterable[RowField] = (), nullable: bool = True) -> RowType:
        return RowType(row_fields, nullable)

    TIMESTAMP_WITH_LOCAL_TIME_ZONE = TIMESTAMP_LTZ
    # An accumulator is kept whole, so its views need no types of their own.
    LIST_VIEW = ARRAY
    MAP_VIEW = MAP
    NULL = NullType
    FIELD = RowField

    @staticmethod
    def INTERVAL(upper_resolution: DataType, lower_resolution: DataType | None = None) -> DataType:
        """Of the two families of intervals, the one that has these units."""
        return lower_resolution or upper_resolution

    @staticmethod
    def MONTH(precision: int = 2) -> DataType:
        return YearMonthIntervalType()

    @staticmethod
    def SECOND(precision: int = 3) -> DataType:
        return DayTimeIntervalType()

    YEAR = MONTH
    DAY = HOUR = MINUTE = SECOND
