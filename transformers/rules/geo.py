"""Points, shapes and xLucene's geo functions."""

import math
import re
from collections.abc import Callable
from typing import Any

from ..messages import _, shortened, with_suggestion
from ..problems import Invalid, invalid
from .records import Test
from .values import is_number, to_json_text, to_number, to_text

Point = tuple[float, float]  # longitude, latitude

_EARTH_METRES = 6_371_008.8
_METRES = {
    "mm millimeter millimeters": 0.001,
    "cm centimeter centimeters": 0.01,
    "m meter meters": 1,
    "km kilometer kilometers": 1000,
    "in inch inches": 0.0254,
    "ft foot feet": 0.3048,
    "yd yard yards": 0.9144,
    "mi mile miles": 1609.344,
    "nmi nm nauticalmile nauticalmiles": 1852,
}
_SHAPES = {"point": "Point", "polygon": "Polygon", "multipolygon": "MultiPolygon"}
_RELATIONS = {"within": "covered_by", "contains": "covers", "intersects": "intersects", "disjoint": "disjoint"}


def point(value: Any) -> Point | None:
    pair: Any
    if type(value) is dict and shape_type(value) == "Point":
        value = value["coordinates"]
    if type(value) is dict:
        pair = [value.get("lon", value.get("longitude")), value.get("lat", value.get("latitude"))]
    elif type(value) is str and re.fullmatch("[0-9b-hjkmnp-z]{1,12}", value):
        import pygeohash

        centre = pygeohash.decode_exactly(value)
        pair = [centre.longitude, centre.latitude]
    else:
        pair = value.split(",")[::-1] if type(value) is str else value
    if type(pair) is not list or len(pair) != 2:
        return None
    if not all(is_number(each) or (type(each) is str and each.strip()) for each in pair):
        return None
    longitude, latitude = map(to_number, pair)
    return (longitude, latitude) if abs(longitude) <= 180 and abs(latitude) <= 90 else None


def shape_type(value: Any) -> str | None:
    """Of a GeoJSON shape."""
    if type(value) is dict and type(value.get("coordinates")) is list:
        return _SHAPES.get(to_text(value.get("type")).lower())
    return None


def _shape(value: Any) -> Any:
    import shapely.geometry

    if found := point(value):
        return shapely.Point(found)
    if shape_type(value) in (None, "Point"):
        return None
    try:
        return shapely.make_valid(shapely.geometry.shape(value | {"type": shape_type(value)}))
    except (ValueError, TypeError, LookupError, OverflowError, shapely.errors.ShapelyError):
        return None


def _unfit(name: str, value: Any) -> Invalid:
    if value is None:
        return invalid(_("The function needs the argument “%(name)s”.", name=name))
    return invalid(_("“%(value)s” does not suit “%(name)s”.", value=shortened(to_json_text(value)), name=name))


def _given_point(name: str, value: Any) -> Point:
    if not (found := point(value)):
        raise _unfit(name, value)
    return found


def _distance(arguments: dict[str, Any]) -> Callable[[Any], object]:
    x, y = map(math.radians, _given_point("point", arguments.get("point")))
    written = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?)\s*([a-z]+)", to_text(arguments.get("distance")).strip().lower())
    unit = next((metres for names, metres in _METRES.items() if written and written[2] in names.split()), None)
    if not (written and unit):
        raise _unfit("distance", arguments.get("distance"))
    limit = math.sin(min(float(written[1]) * unit / _EARTH_METRES, math.pi) / 2) ** 2

    def near(value: Any) -> bool:
        if not (found := point(value)):
            return False
        east, north = map(math.radians, found)
        return math.sin((north - y) / 2) ** 2 + math.cos(y) * math.cos(north) * math.sin((east - x) / 2) ** 2 <= limit

    return near


def _box(arguments: dict[str, Any]) -> Callable[[Any], object]:
    west, north = _given_point("top_left", arguments.get("top_left"))
    east, south = _given_point("bottom_right", arguments.get("bottom_right"))
    if north < south or west > east:
        raise invalid(_("top_left must lie north and west of bottom_right."))
    return lambda value: (found := point(value)) and west <= found[0] <= east and south <= found[1] <= north


def _related(other: Any, method: str) -> Callable[[Any], object]:
    return lambda value: (shape := _shape(value)) is not None and getattr(shape, method)(other)


def _polygon(arguments: dict[str, Any]) -> Callable[[Any], object]:
    given, relation = arguments.get("points"), to_text(arguments.get("relation") or "within")
    if relation not in _RELATIONS:
        raise invalid(with_suggestion(_unfit("relation", relation).problems[0].message, relation, _RELATIONS))
    if type(given) is list and len(given) >= 3:
        area = _shape({"type": "Polygon", "coordinates": [[_given_point("points", each) for each in given]]})
    else:
        area = _shape(given) if shape_type(given) else None
    if area is None:
        raise _unfit("points", given)
    return _related(area, _RELATIONS[relation])


def _contains_point(arguments: dict[str, Any]) -> Callable[[Any], object]:
    return _related(_shape(list(_given_point("point", arguments.get("point")))), "covers")


_FUNCTIONS = {"geoDistance": _distance, "geoBox": _box, "geoPolygon": _polygon, "geoContainsPoint": _contains_point}


def function(name: str, arguments: dict[str, Any]) -> Test:
    if name not in _FUNCTIONS:
        raise invalid(with_suggestion(_("There is no function “%(name)s”.", name=shortened(name)), name, _FUNCTIONS))
    one = Test(_FUNCTIONS[name](arguments))

    def passes(value: Any) -> object:
        is_pair = type(value) is list and len(value) == 2 and all(map(is_number, value))
        return one.passes(value) if is_pair else one.holds(value)

    return Test(passes, whole=True)
