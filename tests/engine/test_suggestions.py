import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from transformers.suggestions.names import likeness
from transformers.suggestions.pairs import suggest
from transformers.suggestions.samples import Sampled
from transformers.types import KINDS, Type


def column(name, kind="text", *values):
    return Sampled(name, Type(kind), values)


def pairs(sources, targets, used=()):
    return {each.target.name: each.source.name for each in suggest(sources, targets, used)}


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("CUSTOMER_ID", "customerId"),
        ("First Name", "firstname"),
        ("cust_no", "customer_number"),
        ("ord-amt", "OrderAmount"),
        ("qty", "quantity"),
        ("adress", "address"),
        ("emial", "email"),
        ("DOB", "date_of_birth"),
        ("zip", "postal_code"),
        ("surname", "last_name"),
        ("Größe", "grosse"),
        ("addr_01", "address1"),
        ("customer_email", "email"),
        ("客户", "客户"),
    ],
)
def test_names_that_belong_together(source, target):
    assert pairs([column("unrelated"), column(source)], [column(target)]) == {target: source}


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("address1", "address2"),
        ("billing_city", "shipping_city"),
        ("first_name", "last_name"),
        ("count", "country"),
        ("order_id", "customer_id"),
        ("created_at", "updated_at"),
        ("min_price", "max_price"),
        ("___", "---"),
    ],
)
def test_names_that_do_not(source, target):
    assert pairs([column(source)], [column(target)]) == {}


def test_the_best_source_wins_and_serves_once():
    sources = [column("customer_email"), column("email")]
    assert pairs(sources, [column("contact_email"), column("Email")]) == {"Email": "email"}


def test_a_used_source_is_offered_again_only_under_its_own_name():
    assert pairs([column("cust"), column("city")], [column("customer"), column("CITY")], ["cust", "city"]) == {
        "CITY": "city"
    }


def test_the_widest_tables_still_get_their_namesakes():
    found = pairs([column(f"Field {n}") for n in range(2000)], [column(f"field_{n}") for n in range(2000)])
    assert found == {f"field_{n}": f"Field {n}" for n in range(2000)}


def test_values_stand_in_for_names():
    sources = [
        column("f1", "text", "DE", "FR", "IT"),
        column("f2", "text", "a@b.org"),
        column("f3", "integer", "1", "2"),
    ]
    targets = [column("land", "text", "fr", "de"), column("e_mail"), column("rank", "integer", "1", "2")]
    assert pairs(sources, targets) == {"land": "f1", "e_mail": "f2"}


def test_values_that_cannot_be_converted_rule_a_pair_out():
    assert pairs([column("total", "text", "high", "low")], [column("total", "decimal")]) == {}
    assert pairs([column("total", "decimal", "1.50")], [column("total", "integer")]) == {}


@pytest.mark.parametrize(
    ("values", "kind", "format", "doubtful"),
    [
        (["007", "12"], "integer", "", False),
        (["1.234,50", "3,10"], "decimal", "1.234,56", False),
        (["01/02/2024", "01/31/2024"], "date", "MM/dd/yyyy", False),
        (["01/02/2024", "03/04/2024"], "date", "dd/MM/yyyy", True),
        (["1", "2", "3", "4", "n/a"], "integer", "", True),
        (["yes", "no"], "boolean", "", False),
    ],
)
def test_the_conversion_comes_from_the_values(values, kind, format, doubtful):
    [found] = suggest([column("x", "text", *values)], [column("x", kind)])
    assert found.conversion.needed
    assert (found.conversion.format, bool(found.conversion.doubt)) == (format, doubtful)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(max_size=20), st.text(max_size=20), st.lists(st.text(max_size=8), max_size=3), st.sampled_from(KINDS))
def test_any_names_and_values_can_be_judged(one, other, values, kind):
    assert 0 <= likeness(one, other).score <= 1
    assert likeness(one, one).score == 1
    assert len(suggest([column(one, "text", *values)], [column(one, kind), column(other, kind, *values)])) <= 2
