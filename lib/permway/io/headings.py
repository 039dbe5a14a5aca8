"""The one vocabulary of headings: what a column holds, from the words that engineers type.

A heading is taken apart into words and a unit. For each role the plainest heading wins, and two
that are equally plain are an error. A word that is not known gives the column no role: `SD limit`
is never taken for the value.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache

from permway.errors import InputError

METRES = {"m": 1.0, "km": 1000.0, "mi": 1609.344, "ft": 0.3048, "yd": 0.9144, "ch": 20.1168}
MILLIMETRES = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4}
_SPELLINGS = {
    "mm": "millimetre millimetres millimeter millimeters 毫米",
    "cm": "centimetre centimetres centimeter centimeters 厘米",
    "in": 'inch inches "',
    "m": "metre metres meter meters 米",
    "km": "kilometre kilometres kilometer kilometers 公里 千米",
    "mi": "mile miles",
    "ft": "foot feet",
    "yd": "yds yard yards",
    "ch": "chain chains",
}
UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in (unit, *words.split())}

SYNONYMS = {"start_m": "start", "chainage": "start", "end_m": "end"}
"""The role that `--column NAME=` gives, where the two differ."""
_IDS = "(?:id|no|nr|num|number|name|code|ref|key)?"
_WHEN = "(?:run|running|inspection|recording|recorded|survey|test|measurement|measuring|measured)"
_SD = "(?:sd|std|stdev|stddev|sigma|σ|standarddeviation|standardabweichung|ecarttype|标准差)"  # noqa: RUF001
_LEVEL = r"(?:(?:long|longitudinal|vertical)?(?:level|profile)|top|vertical|surface|ll|wt|mt|高低)"
_ASIDE = r"(?:left|right|l|r|mean|worst|worse|max|rail|of|d1|35m?|[左右])*"
_PLACE = "(?:chainage|kilometrage|mileage|milepost|mp|kp|pk|station|location|position|里程)"
_FROM, _TO = "(?:start|from|begin|von|起点|起始)", "(?:end|to|finish|bis|终点|终止)"
_SECTION = "(?:section|segment)"
_JOB = "(?:work|works|job|task|activity|maintenance|intervention|order)"
_DONE = "(?:done|completed?|completion|finished|executed|delivered|actual|carriedout|erledigt)"
ROLES = {
    "section": (
        "section",
        f"(?:track)?(?:section|segment|seg|sect?){_IDS}|abschnitt|troncon|tramo|区段|单元",
    ),
    "date": (
        "date",
        f"{_WHEN}(?:date|day|on)|date(?:of)?{_WHEN}|datum|messdatum|fecha|(?:检测)?日期",
        "datetime|timestamp",
    ),
    "time": ("time",),
    "value": (
        "value",
        f"{_LEVEL}{_SD}|{_SD}{_LEVEL}",
        f"{_ASIDE}(?:{_LEVEL}{_ASIDE}{_SD}|{_SD}{_ASIDE}{_LEVEL}){_ASIDE}",
        f"{_SD}(?:value)?|values|wert|valeur|valor|数值",
    ),
    "unit": ("(?:value)?units?|uom|unitofmeasure|einheit|unite|单位",),
    "line": ("line", f"(?:line|route){_IDS}|elr|strecke|ligne|线名|线路"),
    "track": ("track", f"track{_IDS}|tid|road|gleis|voie|spoor|行别"),
    "maintained": ("maintained", "tamped|tamping|maintenance|work|workdone"),
    "start": (
        f"{_SECTION}?(?:{_FROM}{_PLACE}?|{_PLACE}{_FROM})",
        "chainage|kilometrage|mileage|milepost|mp|kp|pk|里程",
    ),
    "end": (f"{_SECTION}?(?:{_TO}{_PLACE}?|{_PLACE}{_TO})",),
    # Of a recording run.
    "chainage": (
        "chainage|kp|pk|kilometrage",
        "milepost|mp",
        "mileage|里程",
        "location",
        "position|pos",
        "distance|dist",
    ),
    # Of a work log.
    "from_section": (f"{_FROM}{_SECTION}{_IDS}|{_SECTION}from|fromid",),
    "to_section": (f"{_TO}{_SECTION}{_IDS}|{_SECTION}to|toid",),
    "work_date": (
        f"{_DONE}(?:date|on)|date{_DONE}",
        f"{_JOB}date|dateof{_JOB}|tamping(?:date)|datetamped",
    ),
    "type": (
        f"{_JOB}?(?:type|kind)|(?:type|kind)of{_JOB}|work|activity|art|massnahme|作业类型|作业项目",
        f"{_JOB}?(?:description|desc)|job|task|action|treatment|operation|method",
    ),
    "status": (
        f"{_JOB}?(?:status|state|stage|progress|outcome)|(?:is|percent|{_JOB})?{_DONE}|状态",
    ),
    "cancelled": ("(?:is)?(?:cancell?ed|postponed|deferred|abandoned)",),
}
"""Patterns of a heading's joined words, from the plainest."""
_NO_LIMIT = "(?!.*(?:limit|thresh|target|alert|band))"
_LAST_RESORTS = {
    "date": "day",
    "track": "direction|dir|updown",
    "value": (
        f"{_NO_LIMIT}(?:.*{_SD}|{_SD}.*|.*(?:tqi|tgi)"
        "|.*(?:quality|geometry)index|reading|amplitude|measurement)"
    ),
    "section": "id|assetid|location|site|eighth",
}
"""These serve only where no plainer heading does, and never in a recording run."""
_WITH_UNITS = ("value", "start", "end", "chainage")
_COVARIATES = {
    **dict.fromkeys(
        ("speed_km_h", "speed_kph", "line_speed_kmh", "line_speed_km_h", "line_speed_kph"),
        "speed_kmh",
    ),
    "line_speed_mph": "speed_mph",
    **dict.fromkeys(("mgtpa", "annual_tonnage_mgt", "tonnage_mgtpa"), "tonnage_mgt"),
}
BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]\W*$")


def unit_of(text: str) -> str | None:
    """One spelling for each unit, and for a pair such as `km+m`. Unknown ones pass unchanged."""
    words = [word.strip(" .") for word in text.strip("()[] ").lower().split("+")]
    return "+".join(UNITS.get(word, word) for word in words).strip("-") or None


def heading_key(heading: str) -> str:
    return " ".join(heading.casefold().split())


def column_name(heading: str) -> str:
    """The name of a column that has no role: `Start (m)` is `start_m`."""
    name = re.sub(r"\W+", "_", heading.lower()).strip("_")
    return _COVARIATES.get(name, name)


@dataclass(frozen=True)
class Heading:
    words: str
    """In lower case, joined, and without accents or the unit."""
    unit: str | None


@lru_cache(maxsize=4096)
def parse(heading: str) -> Heading:
    text = unicodedata.normalize("NFKD", heading[:200])
    text = "".join(c for c in text if not unicodedata.combining(c)).strip().lstrip("#")
    unit, aside = None, ""
    if bracket := BRACKETS.search(text):
        text, unit = text[: bracket.start()], unit_of(re.sub(r"(?<=\w)\.(?=\w)", "+", bracket[1]))
        if unit and not set(unit.split("+")) <= set(_SPELLINGS):
            unit, aside = None, bracket[1]
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=\d) m\b", "m", spaced))
    if len(words) > 1 or unit:  # alone, it is the chains beside a column of miles
        words = ["chainage" if word == "ch" else word for word in words]
    units = [word for word in words if word in UNITS]
    if len(units) == 2 and re.search(r"\w\s*[+.]\s*\w", text):  # km+m, or miles.yards
        rest = "".join(word for word in words if word not in units)
        return Heading(rest or "chainage", unit_of("+".join(units)))
    if units and (unit is None or len(words) == 1):
        words.remove(units[-1])
        unit = unit or unit_of(units[-1])
    joined = "".join(words)
    # `SD (limit)` is not the SD, but `Date (dd/mm/yyyy)` is the date.
    if re.fullmatch(_SD, joined):
        joined += re.sub(r"\W", "", aside.lower())
    if joined.endswith(("milepost", "mp")) or joined.startswith(("milepost", "mp")):
        unit = unit or "mi"
    return Heading(joined, unit)


def is_sd(heading: str) -> bool:
    """Whether a column holds the standard deviation of some channel."""
    return bool(re.fullmatch(f"{_NO_LIMIT}(?:.*{_SD}|{_SD}.*)", parse(heading).words))


def candidates(header: Sequence[str], role: str) -> list[int]:
    """The positions of the plainest headings for a role."""
    parsed = [parse(heading) for heading in header]
    # The rows below a header are tried too, and most of their cells are numbers.
    worded = [(at, each) for at, each in enumerate(parsed) if not each.words.isdigit()]
    patterns = list(ROLES[role])
    # In a file with a chainage, `Location` is the name of a place.
    if role in _LAST_RESORTS and not (role == "section" and candidates(header, "start")):
        patterns.append(_LAST_RESORTS[role])
    for pattern in patterns:
        if found := [at for at, each in worded if _fits(each, role, pattern)]:
            return found
    bare = [at for at, each in enumerate(parsed) if not each.words and each.unit in METRES]
    return bare if role == "start" and any(parsed[at].unit in ("km", "mi") for at in bare) else []


def plainness(heading: str, role: str) -> int | None:
    """0 for the plainest headings of a role, and so on; None if it is not surely of that role."""
    fits = [_fits(parse(heading), role, pattern) for pattern in ROLES[role]]
    return fits.index(True) if any(fits) else None


def _fits(heading: Heading, role: str, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, heading.words)) and (not heading.unit or role in _WITH_UNITS)


def position(header: Sequence[str], heading: str) -> int | None:
    """Where a heading that the user named stands. Case, spacing and a unit may differ."""
    for key in (heading_key, column_name, lambda text: parse(text).words):
        found = [at for at, each in enumerate(header) if key(each) == key(heading) != ""]
        if len(found) == 1:
            return found[0]
    return None


def roles(
    header: Sequence[str], wanted: Iterable[str], named: Mapping[str, str] | None = None
) -> dict[str, list[int]]:
    """The columns of each role that the header fills. `named` overrules what is known."""
    given = {
        SYNONYMS.get(name, name): [at]
        for name, heading in (named or {}).items()
        if (at := position(header, heading)) is not None
    }
    free = ["" if [at] in given.values() else heading for at, heading in enumerate(header)]
    asked = {SYNONYMS.get(name, name) for name in named or {}}
    found = {role: candidates(free, role) for role in wanted if role not in asked}
    return {role: places for role, places in found.items() if places} | given


def is_pair(units: Sequence[str | None]) -> bool:
    """Whether columns in these units may be a post and the distance from it: miles and yards."""
    return len(units) == 2 and units[0] in ("km", "mi") and units[1] in ("m", "ft", "yd", "ch")


def option(role: str) -> str:
    return "--value HEADING" if role == "value" else f"--column {role}=HEADING"


def absent(header: Sequence[str], name: str, named: Mapping[str, str]) -> InputError:
    seen = ", ".join(filter(None, header))[:120]
    if name not in named:
        return InputError(
            f"there is no column '{name}'; the header seems to be {seen!r}; "
            f"name one with {option(name)}"
        )
    near = get_close_matches(named[name], header, n=1, cutoff=0.5)
    hint = f"did you mean '{near[0]}'?" if near else f"the header seems to be {seen!r}"
    return InputError(f"there is no column '{named[name]}'; {hint}")
