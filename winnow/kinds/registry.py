"""The registry of kinds."""

from winnow.kinds.auction.kind import Auction
from winnow.kinds.consumption.kind import Consumption
from winnow.kinds.investment.kind import Investment
from winnow.kinds.kind import Kind
from winnow.kinds.load.kind import Load
from winnow.kinds.price.kind import Price
from winnow.kinds.wind.kind import Wind

KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (Wind(), Load(), Price(), Auction(), Consumption(), Investment())
}
