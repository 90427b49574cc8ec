"""The words that sample records are made of. Brands, surnames and places are put together from parts."""


def _words(text: str) -> list[str]:
    return text.split()


FIRST_NAMES = _words("""
    James Mary Robert Maria Michael Elizabeth William Jennifer David Susan Thomas Margaret Daniel Sarah Joseph Anna
    Christopher Katherine Richard Patricia Matthew Emily Anthony Jessica Andrew Rebecca Steven Laura Edward Olivia
    Benjamin Sophie Nicholas Hannah Samuel Victoria Alexander Charlotte Peter Grace Jonathan Rachel Timothy Deborah
    Mohammed Fatima Wei Mei José Lucía Ahmed Aisha Raj Priya Luca Chiara Jan Zofia Kenji Yuki Kwame Amara Ivan Olga
    Omar Leila Diego Camila Lars Ingrid Sean Niamh André Chloé Arjun Divya Minh Linh Emre Elif Pavel Irina Felix Nora
    George Helen Henry Alice Oscar Ruby Arthur Clara Hugo Freya Isaac Naomi Martin Julia Simon Paula Adam Eve Ian Zoë
    Tariq Samira Mateo Elena Noah Miriam Owen Megan Ravi Anita Stefan Greta Victor Rosa Walter Edith Yusuf Zainab
""")
NICKNAMES = dict(
    pair.split(":")
    for pair in _words("""
    James:Jim Robert:Bob Michael:Mike Elizabeth:Liz William:Bill Jennifer:Jenny David:Dave Susan:Sue Thomas:Tom
    Margaret:Maggie Daniel:Dan Joseph:Joe Christopher:Chris Katherine:Kate Richard:Rick Patricia:Pat Matthew:Matt
    Anthony:Tony Jessica:Jess Andrew:Andy Rebecca:Becky Steven:Steve Edward:Ted Benjamin:Ben Nicholas:Nick Samuel:Sam
    Victoria:Vicky Alexander:Alex Peter:Pete Jonathan:Jon Timothy:Tim Deborah:Debbie Mohammed:Muhammad Henry:Harry
    José:Jose Lucía:Lucia André:Andre Chloé:Chloe Zoë:Zoe Sarah:Sara Sean:Shaun
""")
)
SURNAME_STARTS = _words("""
    Ander Ash Bal Bar Beck Berg Black Bran Cald Car Chad Dal Dun Ed El Fair Fen Gal Gold Green Hal Har Hol Ing Jan Kel
    Kov Lang Lind Mar Mel Mor Nor Nov Oak Os Pem Pet Quin Rad Ros Sal Sand Stan Tal Thorn Ul Val Wain West Whit Yar Zel
""")
SURNAME_ENDS = _words("""
    son sen ley ton man er ez ini ov ski berg wood field ford well by worth ard ett ino escu ic akis ani ado strom win
    more wright ham ing ell ian oglu ura stein land croft
""")
PLACE_STARTS = _words("""
    Alder Apple Barley Birch Bramble Castle Cedar Cherry Clay Clover Copper Crow Deer Elm Fern Fox Glen Hawk Hazel Heath
    High Holly Iron Kings Lake Lark Long Maple Marsh Mill Moss North Otter Pine Queens Red Rose Rush Salt Silver South
    Spring Stone Swan Water Willow Wind Wolf
""")
TOWN_ENDS = _words("bury ton ford bridge mouth haven wick stead borough port ville chester ham minster")
STREET_ENDS = _words("wood field hill brook dale view gate bank side croft grove mead ridge well")
STREET_TYPES = {"Street": "St", "Road": "Rd", "Avenue": "Ave", "Lane": "Ln", "Drive": "Dr", "Court": "Ct"}

BRAND_STARTS = _words(
    "Ard Bex Cael Drav Elv Fyn Gorv Hald Ilm Jorv Kest Lumb Morv Nym Orv Pelv Quor Rusk Tavr Veld Zorb"
)
BRAND_ENDS = _words("ano ica otek onix ura ello ion ara ix eon")
SERIES_STARTS = _words("""
    Aero Air Aqua Bright Clear Cloud Core Dura Easy Echo Ever Flex Glide Hyper Jet Luna Max Metro Neo Nova Omni Prime
    Pure Quick Sky Smart Snap Star Swift Terra True Ultra Vista Volt Zen
""")
SERIES_ENDS = _words(
    "Wave Line Pro Go Plus Edge Flow Link Tone View Craft Point Force Lite One Star Beam Shift Mate Core"
)
# A product, what the second shop calls it, its usual price, and the unit and sizes that it comes in.
GOODS = (
    ("Wireless Headphones", "headphones w/less", 90, "Hour", (20, 30, 40, 60)),
    ("Bluetooth Speaker", "bt speaker", 60, "Watt", (10, 20, 30, 50)),
    ("LED Monitor", "led display", 220, "Inch", (22, 24, 27, 32)),
    ("Smart Television", "smart tv", 520, "Inch", (43, 50, 55, 65)),
    ("Solid State Drive", "ssd", 85, "GB", (128, 256, 512, 960)),
    ("Memory Card", "mem card", 22, "GB", (32, 64, 128, 256)),
    ("Digital Camera", "digital cam", 430, "Megapixel", (12, 16, 20, 24)),
    ("Laptop Computer", "notebook pc", 780, "Inch", (13, 14, 15, 17)),
    ("Tablet", "tablet pc", 260, "GB", (32, 64, 128, 256)),
    ("Network Switch", "ethernet switch", 55, "Port", (5, 8, 16, 24)),
    ("Coffee Maker", "coffee machine", 75, "Cup", (4, 8, 10, 12)),
    ("Countertop Blender", "blender", 65, "Watt", (500, 700, 900, 1200)),
    ("Microwave Oven", "microwave", 120, "Watt", (700, 800, 900, 1100)),
    ("Cordless Drill", "drill/driver cordless", 110, "Volt", (12, 14, 18, 20)),
    ("Vacuum Cleaner", "vacuum", 170, "Watt", (600, 800, 1000, 1400)),
    ("Charging Cable", "charge cord", 12, "Foot", (3, 6, 10, 15)),
)
SHORT_UNITS = {"Hour": "hr", "Watt": "w", "Inch": "in", "Megapixel": "mp", "Port": "-port", "Volt": "v", "Foot": "ft"}
COLOURS = {"Black": "blk", "White": "wht", "Silver": "slv", "Red": "red", "Blue": "blu", "Green": "grn"}
SALES_TALK = ("new", "free shipping", "retail box", "w/ warranty", "best seller", "sale")
