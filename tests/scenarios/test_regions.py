import hashlib
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paretune.scenarios.regions import auctions
from tests.scenarios.targets import forking


@settings(max_examples=25)
@given(st.integers(1, 40), st.integers(1, 60), st.integers(0, 2000))
def test_auctions_have_the_size_asked_for(goods, bids, number):
    bidders = auctions.generate(goods, bids, number)
    assert sum(map(len, bidders)) == bids
    for offers in bidders:
        assert len({bid.goods for bid in offers}) == len(offers) <= 1 + auctions.MAX_SUBSTITUTES
        for bid in offers:
            assert set(bid.goods) <= set(range(goods))
            assert set(bid.goods) & set(offers[0].goods)
            assert len(bid.goods) == len(offers[0].goods)
            assert 0 < bid.price <= auctions.BUDGET_FACTOR * offers[0].price


def test_a_name_always_means_the_same_auction():
    text = "".join(auctions.as_lp(auctions.generate(60, 200, 1)))
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == "63bc8ab9b230"


def test_the_answer_is_the_best_revenue():
    revenues = []
    for choice in product(*([None, *offers] for offers in auctions.generate(16, 18, 3))):
        winners = list(filter(None, choice))
        sold = [good for bid in winners for good in bid.goods]
        if len(sold) == len(set(sold)):
            revenues.append(sum(bid.price for bid in winners))
    with forking("paretune.scenarios.regions.target:run") as target:
        result = target.run({}, "regions-16-18-3", 1)
    assert result["gap"] == 0
    assert result["answer"] == pytest.approx(max(revenues), abs=0.01)
