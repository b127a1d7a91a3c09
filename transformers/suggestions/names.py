"""How alike two column names are."""

import re
import unicodedata
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import lru_cache

from ..messages import Message, _

_LONGEST = 100  # characters of a name that are compared
_WORDS = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
_FILLERS = {"of", "the", "col", "column", "field", "fld"}
# Spellings that no rule of letters could connect, each under the words that it stands for.
_SPELLINGS = {
    "id": "identifier, key",
    "number": "no, nr, num, nbr",
    "quantity": "qty",
    "first name": "firstname, fname, given name, givenname, forename, vorname",
    "last name": "lastname, lname, family name, familyname, surname, nachname",
    "birth date": "dob, birthday, birthdate, born, geburtsdatum",
    "postal code": "zip code, zipcode, zip, post code, postcode, postalcode, plz",
    "phone": "phone number, phone no, telephone, tel, telefon",
    "email": "email address, e mail address, e mail, mail",
    "city": "town, ort, stadt",
    "street": "strasse",
    "company": "organisation, organization, firma",
    "customer": "client, kunde, kunden",
    "date": "dt, datum",
    "gender": "sex",
    "updated": "modified",
}
_MEANINGS = {each: meaning for meaning, listed in _SPELLINGS.items() for each in listed.split(", ")}
_SPELLED = re.compile(r"\b(?:" + "|".join(sorted(_MEANINGS, key=len, reverse=True)) + r")\b")
# These say what sort of value a column holds, and little about which one.
_GENERIC = {"id", "number", "name", "date", "time", "code", "type", "value", "at", "on", "is", "has"}


@dataclass(frozen=True)
class Likeness:
    score: float  # from 0 to 1
    reason: Message | None = None


@lru_cache(maxsize=4096)
def _letters(name: str) -> tuple[str, ...]:
    bare = "".join(each for each in unicodedata.normalize("NFKD", name[:_LONGEST]) if not unicodedata.combining(each))
    found = _WORDS.findall(bare.replace("ß", "ss"))
    return tuple(word.lstrip("0") or "0" if word.isdecimal() else word.casefold() for word in found)


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """The name's words, whatever separates them, each in its usual spelling."""
    plain = _SPELLED.sub(lambda found: _MEANINGS[found[0]], " ".join(_letters(name))).split()
    return tuple([word for word in plain if word not in _FILLERS] or plain)


def likeness(one: str, other: str) -> Likeness:
    if one.casefold() == other.casefold():
        return Likeness(1, _("Same name"))
    left, right = words(one), words(other)
    if not left or not right or (_numbers(left) and _numbers(right) and _numbers(left) != _numbers(right)):
        return Likeness(0)  # line 1 is not line 2
    if "".join(_letters(one)) == "".join(_letters(other)):
        return Likeness(0.98, _("Same name, written differently"))
    if sorted(left) == sorted(right):
        return Likeness(0.94, _("Names with the same meaning"))
    score, weakest, complete = _overlap(left, right)
    if complete:
        return Likeness(score, _("Abbreviated name") if weakest == _ABBREVIATED else _("Similar spelling"))
    if (joined := _word_likeness("".join(left), "".join(right))) == _MISSPELLED and len(left) != len(right):
        return Likeness(joined, _("Similar spelling"))
    return Likeness(score, _("Part of the name matches") if score else None)


def _numbers(listed: tuple[str, ...]) -> list[str]:
    return [word for word in listed if word.isdecimal()]


_ABBREVIATED, _MISSPELLED = 0.85, 0.8


def _overlap(left: tuple[str, ...], right: tuple[str, ...]) -> tuple[float, float, bool]:
    """The share of words that have a counterpart, the weakest such match, and whether all have one."""
    free_left, free_right = dict(enumerate(left)), dict(enumerate(right))
    pairs = [(score, i, j) for i, a in enumerate(left) for j, b in enumerate(right) if (score := _word_likeness(a, b))]
    matched, weakest = 0.0, 1.0
    for score, i, j in sorted(pairs, reverse=True):
        if i in free_left and j in free_right:
            matched += score * (_weight(free_left.pop(i)) + _weight(free_right.pop(j)))
            weakest = min(weakest, score)
    share = 0.92 * matched / sum(map(_weight, left + right))
    # billing_city and shipping_city each say something that the other denies.
    return share * (0.6 if free_left and free_right else 1), weakest, not (free_left or free_right)


def _weight(word: str) -> float:
    return 0.5 if word in _GENERIC else 1


@lru_cache(maxsize=1 << 16)
def _word_likeness(one: str, other: str) -> float:
    if one == other:
        return 1
    short, long = sorted((one, other), key=len)
    if short[0] != long[0] or short[0].isdecimal():
        return 0
    if long in (short + "s", short + "es"):
        return 0.95
    if _abbreviates(short, long):
        return _ABBREVIATED
    near = len(short) >= 4 and len(long) - len(short) <= 2
    swapped = near and sorted(short) == sorted(long) and sum(map(str.__ne__, short, long)) == 2
    return _MISSPELLED if swapped or (near and SequenceMatcher(None, short, long).ratio() >= 0.85) else 0


def _abbreviates(short: str, long: str) -> bool:
    """As cust stands for customer by its start, and amt for amount by its consonants."""
    if len(short) >= 3 and long.startswith(short):
        return len(long) - len(short) >= 3 or len(short) < 5  # but not count for country
    rest = iter(long)
    return len(short) >= 2 + (len(long) > 5) and not set(short[1:]) & set("aeiou") and all(c in rest for c in short)
