"""What the routes share that let a visitor cause work."""

import ipaddress
from functools import cache

from fastapi import Request

from durak_ladder.friendlies.club import Club
from durak_ladder.web.analyst import Analyst
from durak_ladder.web.site import Site

POLL_SECONDS = 2.0
"""A request that waits holds a place at the door, so after this long the browser asks anew."""


def address_of(request: Request) -> str:
    """With IPv6 that is the network, as one subscriber has all of a /64."""
    host = request.client.host if request.client else ""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


@cache
def club_of(site: Site) -> Club:
    return Club(site.ladder, site.settings, site.intake)


@cache
def analyst_of(site: Site) -> Analyst:
    return Analyst()
