"""Numbers that are written in letters."""

_CARDINALS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen twenty"
)
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_ROMAN_UNITS = "", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"
_ENDINGS = {1: "st", 2: "nd", 3: "rd"}

ROMAN = {"x" * (number // 10) + _ROMAN_UNITS[number % 10]: str(number) for number in range(1, 30)}
NUMBER_WORDS = {word: str(number) for number, word in enumerate(_CARDINALS.split(), 1)} | {
    word: f"{number}{_ENDINGS.get(number, 'th')}" for number, word in enumerate(_ORDINALS.split(), 1)
}
# A lone I, V or X is more often a word or an initial.
NUMERALS = NUMBER_WORDS | {letters: number for letters, number in ROMAN.items() if len(letters) > 1}
