"""The numbers that the matcher assumes rather than learns. `benchmarks/constants.py` shows how little each matters.

Evidence is in nats: minus the natural logarithm of a chance. Sizes of samples and chunks stand where they are used.
"""

# Profiling. An anchor is a pair that the other columns show to be a likely match.
LUCKY = 2.0  # an anchor counts for nothing where one in this many as strong would be there by luck
FEWEST_ANCHORS = 5  # that can show anything about a column; the defaults count as this many
STRONGEST = 0.6  # the share of many anchors, strongest first, over which their weight falls to nothing
OTHER_NAME = 0.45, 0.8  # the similarities over which two names go from differing to being one
NAME_VETO = 0.98  # what an anchor loses where a name differs
CLEARLY_ALIKE = 3.0  # the nats from which two values count as alike as equal ones, in judging relevance
IRRELEVANT = 0.12  # the relevance under which a column is set aside
RELEVANT = 0.5  # the relevance from which an agreement has its full weight
USUAL_STEADINESS = 0.8  # how often a column agrees among matches, until anchors show otherwise
USUAL_STEADINESS_OF_NUMBERS = 0.25  # the same for amounts and counts
STEADY = 0.7  # the steadiness from which a column helps to tell which rows repeat one thing
UNSTEADY = 0.4  # as a share of the steadiest column's, the steadiness under which a text is left out of the whole
OPEN_CLASS = 0.1  # the share of a column's names that occur once, from which they are taken for people's or things' own
VARIED_NAMES = 0.015  # the chance that two records share a given name, under which they are the people's own too
MISSPELT = 0.7  # the similarity to a common value from which a name that occurs once is only a misspelling of it
UNREPEATED = 0.9  # the share of its cells that are distinct, from which a column may be a stamp on each row
LIFETIME = 30  # the years that dates must span to be about things rather than about their records
FILLER_SHARE = 0.01  # of a column's cells, from which a value may be a placeholder
STANDING_OUT = 3  # how many times as common as the values after it a placeholder is
MOST_SOURCES = 20  # the values that a column of sources may have
COUNTED_COPIES = 5  # how many rows that repeat one thing are counted for rarity
UNSEEN_RECORDS = 300  # the most records that a short table is taken to lack, when rarity is counted
ECHOED = 0.15  # the share of an unpaired column's words that the other table must use for it to count
PROSE = 3.5  # the words in a typical cell from which a column is running text
LONG_TEXT = 25  # the same, from which it would drown the other columns
LITTLE_PROSE = 0.35  # the share of running text from which whole texts count at all; from twice that they count fully

# Kinds that know their values. Shares are of a sample of a column's values.
NEARLY_ALL = 0.8  # the share that must have a kind's shape
SOME = 0.02  # the share from which a way of writing is the column's, and no accident
ADDRESSES = 0.4  # the share with a number and a word for a street or a flat, from which they are addresses
QUANTITIES = 0.3  # the same for a figure with a unit
LEGAL_FORMS = 0.15  # the same for a legal form, in the names of firms
GIVEN_NAMES = 0.3  # the same for a listed given name at the start
FEWEST_NAMES = 20  # the distinct given names that a long column of people has, and one of months has not
TURNED = 0.15  # the share written "Last, First" from which long names are read as people's
NUMERALS = 0.05  # the same for a small number, in titles
OTHER_SCRIPT = 0.05  # the share in Latin letters, and in others, from which all are read in Latin ones
LONGEST_NAME = 10  # the words in a typical cell from which a text describes a thing rather than names it
INITIAL_LETTERS = 15  # as how many equally common letters the initials of words count
CHANCE_ACRONYM = 0.5  # the chance that some name has given initials, under which an acronym is read as that name
OTHER_FORM = 0.9  # the similarity of a nickname, an acronym or a name in another script
MISSPELT_FROM = 5  # the letters from which a word in a firm's name may have a slip, rather than be another word
SAME_WORDS = 0.7  # the share of the shorter's letters that a misspelt or abbreviated word has in common with its own
LOOK_ALIKE = 0.4  # the similarity from which two values are searched for a telling detail
DISTINCTION = 0.7  # the share of its score that a pair loses where such a detail differs
SLIGHT_DISTINCTIONS = {"same_legal_form": 0.03}  # the same for details that records of one thing often get wrong
WITNESSED = 0.4, 0.7  # the mean agreement of the columns that can overrule a distinction, over which they do
OVERRULED = 0.4, 0.7  # the share of its look-alikes that they overrule, over which a distinction loses its worth

# Layouts. Likeness is the share of two columns' words that likely matches have in common, beyond chance.
CLEAR_LEAD = 0.25  # the share of its cosine by which a pair must lead its rivals to show how columns correspond
NEAR_CLEAREST = 0.7  # and how strong it must be beside the clearest such pairs
SAME_COLUMN, LIKE_COLUMN = 0.8, 0.45  # the likeness from which two columns are paired at once, and failing all else
CLEAN_CUT = 0.85  # the share of what a column holds of another that a cut must bring out
BETTER_LAYOUT = 0.1  # the likeness that cutting or joining must add
SILENT = 0.2  # the share of a lone column's words in its records' partners, under which it is left out

# Comparing. The similarities at which a kind starts to agree and agrees fully, until the table shows its own.
AGREEMENT = {
    "text": (0.05, 0.7),
    "list": (0.05, 0.6),
    "name": (0.35, 0.95),
    "code": (0.6, 1.0),
    "number": (0.3, 1.0),
    "date": (0.4, 1.0),
    "place": (0.3, 0.7),
}
SWAPPED = 0.9  # the similarity of a name that stands in the wrong column

# The threshold matcher
DISAGREEMENT = 4.6  # the nats against a pair where a steady column differs: about one match in a hundred does
DISAGREEMENT_SLOPE = 1.7  # in a column of few values, that weight is at most this many times an agreement's
STEADINESS = 0.2, 0.6  # as shares of the steadiest column's, over which that weight rises from nothing to full
OWN_NAME = 1.75  # the factor on a name that no other column implies, which is what tells a household's members apart
IMPLIES = 0.7  # how surely a column must imply another for its values to be a group's, as an address is
LUCK = 0.6  # the weight that always stands against a match, for each nat of the table's size
LUCK_SHARE = 0.25  # the most that this may be of a typical match's evidence
TEXT_CUT = 0.42  # the cosine of two whole texts that scores one half
COLUMN_SHARE = 0.5  # the say of the single columns beside the whole text, where there are several
SHARED_CODE, RIVAL_CODES = 0.55, 0.75  # how far a shared rare code moves a score to 1, and rival codes move it to 0
OTHER_NUMBER, OTHER_CODE = 0.8, 0.5  # another year, count or category, or another code, is like rivals of this rarity
RIVAL_WORDS = 0.9  # the same for a rare word swapped for another, in a table whose matches are nearly verbatim
NEARLY_VERBATIM = 0.8  # the similarity from which they are
VERBATIM = 0.45, 0.75  # the share of the likeliest pairs that must be so, for that to start and to hold fully
EXACTNESS = 0.5, 0.8  # how often a count or a category must be equal among matches for that to start, and to hold fully
STEEPNESS = 15  # log-odds for each unit of score
CUT = 0.5  # the score from which a pair matches, until the table shows better
CUT_SPREAD, CUT_SPREAD_UP = 0.15, 0.08  # how far the right cut may be below that, and above
MOST_RAISED = 0.19  # how far the cut may rise where few records have a partner
VERBATIM_SCORE = 0.8  # in two tables, the usual cut rises as far as a typical match's score is above this
FLATTER = 0.45  # how much less it moves the cut in a table without running text
FEW_RECORDS = 100  # the number of records at which it does so by half
ALL_VERBATIM = 0.75, 0.9  # the share of sure matches that are identical, over which weak pairs lose their excuse
DECOY_COST = 1.75  # how many best candidates a band of scores needs for each decoy, to be worth accepting
HIDDEN_PARTNERS = 2  # the power of the share without a partner, which is overstated where partners score low
BEYOND_CHANCE = 1.5  # the standard deviations by which the decoys must favour a higher cut
HIGHEST_CUT = 0.85  # that they can lead to, since records that are nearly the same match however crowded they are
CUT_EVIDENCE = 50  # the most matches that the runners-up count as, against the usual cut
ABOVE_PARTED = 1.5  # the cut is at least this many times the score of a pair that a distinction keeps apart
WEAKEST_MATCH = 0.25, 0.55  # how far the cut may be under a strong match, where none and where all have a partner

# Households and namesakes
MOSTLY_PROSE = 0.6  # the share of running text from which patterns say too little, except about people
PLAUSIBLE_SCORE = 0.3  # from which a pair is counted, and down to which it may be lowered
PLAINLY_OTHER = 0.25, 0.6  # the agreements over which a name or a birth date goes from being another to being the same
BEYOND_SLIPS = 0.3, 0.6  # the pairs in which one differs, for each in which it agrees, over which it comes to decide
UNSEEN_MATCHES = 2  # that any pattern is taken to have
UNSEEN_SHARERS = 0.1  # the other records taken to have a value that only a pair has
COINCIDENCE = 1.0  # the log-odds against a match from which a pair is put down to chance

# Votes, the label model and the forest
LEVELS = 4  # proposed rules for each column, between starting to agree and agreeing fully
TEXT_LEVELS = 0.5, 0.75, 1.0, 1.25, 1.55, 1.9  # the same for the whole text, as multiples of TEXT_CUT
CODE_LEVELS = 0.35, 0.65  # and for the rarity of shared and of rival codes
GROUPS = 15, 24  # the fewest and the most patterns of votes that the label model tells apart
GROUPS_PER_LADDER = 2.5  # between those, since more columns make more patterns
PLAUSIBLE = 3  # it spends them on this many times as many pairs as there are matches
FEW_MATCHES = 20  # the number of matches at which it trusts its groups and the threshold matcher alike
FEW_EXAMPLES = 100  # the same for the forest, which has more to learn
PURITY = 0.15, 0.75  # the share of matches that its groups must sort rightly for that trust to start, and to be full
STRAYS = 0.001  # the share of pairs that it expects to fit no group
SMOOTHING = 0.3  # pairs added to each level of each group
SWAY = 2.0  # how much surer it is of a group than the group's members are on average
LABEL_MODEL_SAY, FOREST_SAY = 0.8, 0.8  # each one's share beside what taught it, in a table of many columns
LONE_VIEW = 0.7  # what those lose in a table of one column; with two they lose half as much, and so on

# Written rules
RULED = 22.0  # the log-odds of a pair that a trusted rule decides, which is past any estimated limit on partners
CONTRADICTED = 0.27  # the share of the evidence that must be against a rule for it to lose its vote
FEWEST_CHECKS = 10  # the labels and answers that can vouch for a rule against all else
NO_DOUBT = 0.05  # how near to 0 or 1 a pair's chance is, where it counts as evidence about a rule
BLINDNESS = 0.7  # how often a senseless rule opposes the surest matches, as a share of how often hopeless pairs

# Resolving
PLURALITY = 0.14, 0.27  # the sign of second partners, over which a side goes from one partner to many
SURE_RANGE = 0.4  # how far under the highest scores a pair still counts towards that sign
CLEAR_SECONDS = 0.65, 0.85  # the share of near seconds that tie with the first, over which that sign counts up to twice
SECONDS_NAMES = 0.35, 0.6  # the mean similarity of those seconds' names, over which that sign starts to count
CROWDING = 0.15  # the power of the tables' ratio of sizes by which look-alikes inflate that sign
STRONG_SECONDS = 0.02, 0.08  # as PLURALITY, for the share of named people with a strong second candidate
FURTHER_PARTNER = 10  # the log-odds that a further partner costs on a side that shows none
FULLEST, FULLEST_SOURCE = 0.98, 0.8  # the highest share of records taken to have a partner, in a table or in a source
TIE = 0.1  # the probability from which the best of several rivals may still win
TOGETHER, APART = 3.0, 1.0  # the log-odds that a pair gains inside a cluster, and loses between two
UNSEEN_PAIR = 0.25  # a pair that was never a candidate counts as this much of a non-match
FAINT = 0.02  # the mean belief under which two clusters are not thought of as one at all

# Precision on demand, and later records
RISK = 0.05  # the chance that a bound on precision is wrong
LEARNING_SHARE = 0.25  # of a budget that improves the model, before the rest checks its result
WORTH_ACCEPTING = 0.3  # the probability under which no pair is accepted merely because the precision has room for it
CHECKED_BEYOND = 0.02  # how far under the target the estimate may fall among the pairs that are sampled
MISCALIBRATION = 2.0, 0.5  # how far the shift and the scale of the log-odds may be from what spot checks will show
NEW_RECORDS_CUT = 0.57  # the highest cut for records that come after a table without duplicates
UNPROVEN = 0.5  # and the share of its weight that a disagreement then has, in a column that is no name or birth date
OUTGROWN = 1.2  # the factor by which small tables grow before the models are fitted again
