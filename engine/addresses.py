"""A postal address that a file gives in several columns."""

from collections.abc import Mapping, Sequence

STREET = ("street", *(f"{word}_{number}" for number in range(1, 6) for word in ("address", "address_line")))
CITY, STATE, COUNTRY = ("city", "town"), ("state", "province"), ("country",)
POSTCODE = ("postcode", "postal_code", "zip", "zip_code")
PARTS = (*STREET, *CITY, *STATE, *POSTCODE, *COUNTRY)


def joined_address(lines: Sequence[str], parts: Mapping[str, str | None], regime: str) -> tuple[str, ...]:
    """`lines` is the `address` column. If it has several lines, or the postcode, it is whole already."""
    city, state, postcode, country = (
        next(filter(None, map(parts.get, names)), "") for names in (CITY, STATE, POSTCODE, COUNTRY)
    )
    if len(lines) > 1 or (lines and postcode and f" {postcode}" in lines[0]):
        return tuple(lines)
    street = [*lines, *(line for name in STREET for line in (parts.get(name) or "").splitlines())]
    if not (street and (city or postcode)):
        return tuple(street)
    layouts = {
        "eu": [f"{postcode} {city}", state],
        "uk": [city, state, postcode],
        "us": [f"{', '.join(filter(None, (city, state)))} {postcode}"],
    }
    locality = layouts.get(regime.lower().partition("-")[0], [" ".join(filter(None, (city, state, postcode)))])
    return tuple(line.strip() for line in (*street, *locality, country) if line.strip())
