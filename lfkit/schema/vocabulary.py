"""English words and abbreviations that are common in the names of columns."""

# Each entry is written as its first spelling. Those that are only the start of a word, like "addr", need no entry.
_SPELLINGS = """
forename, first name, firstname, given name, givenname, christian name, fname, f name
surname, last name, lastname, family name, familyname, lname, l name
birth date, date of birth, birthdate, birthday, dob, born
postcode, postal code, post code, postalcode, zip code, zipcode, zip
phone, telephone, tel, phone number, telephone number, phone no
email, e mail, email address, e mail address
website, web site, webpage, web page, homepage, home page, url
social security number, ssn, soc sec id
gender, sex
city, town
country, nation
company, firm, organisation, organization, org
brand, manufacturer, maker, make, mfr, mfg
price, cost
number, num, nbr, nr, no
quantity, qty
percent, percentage, pct, fraction
identifier, id
longitude, lng
"""
SPELLINGS = {other: line.split(", ")[0] for line in _SPELLINGS.strip().splitlines() for other in line.split(", ")}

# Words that often stand for each other, but not always.
_RELATED = """
name title label
type kind category class genre
size dimension diameter length width
address street
city suburb locality
state province region
place location site venue
description summary details
author writer creator
company employer
brand vendor supplier
customer client
spouse partner
salary wage pay income
number count quantity
identifier key code
start begin
end finish
"""
RELATED = [line.split() for line in _RELATED.strip().splitlines()]

FILLERS = frozenset({"a", "an", "and", "at", "by", "for", "in", "is", "of", "on", "or", "the", "this", "to"})
