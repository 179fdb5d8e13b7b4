"""Texts for calibrating an export and, apart from those, for checking it."""

CALIBRATION = [
    (
        "When is the invoice due?",
        "The invoice of 3 March totals $4,287.50 and is due in 30 days.\nLate payment costs 2% a month.",
    ),
    (
        "parse_args returns None",
        "def main(argv):\n    options = parse_args(argv[1:])\n    return run(options)",
    ),
    ("Wie hoch ist der Turm?", "Der Turm ist 96 Meter hoch. 这座塔建于1889年。La tour est fermée en hiver."),
    (
        "Why do leaves turn red in autumn?",
        "Trees\nAutumn colour\nAs days shorten, a tree withdraws nitrogen from its leaves and stops making "
        "chlorophyll. The yellow pigments that were there all summer then show. Red is different: the leaf "
        "makes anthocyanins from trapped sugar, most of all when days are bright and nights are cold. "
        "Botanists still argue over what the tree gains, since the pigment costs energy; one view is that "
        "it shades the leaf while the last nutrients are carried away (see Table 2), another that it warns "
        "off aphids.\nSpecies | Colour | Peak\nRed maple | scarlet | October\nBirch | yellow | September",
    ),
]

_MANUAL = (
    "The pump must be primed before its first use. Close valve V-12, fill the housing with water, and run "
    "the motor for ten seconds. "
)
CHECKS = [
    ("How do I prime the pump?", _MANUAL),
    ("Who signed the treaty?", "The treaty was signed in Lisbon in 1668 by envoys of Spain and Portugal."),
    ("What does ERR_42 mean?", "Sourdough needs a lively starter, strong flour and a long, cool rise."),
    ("Où est le café?", "Le CAFÉ se trouve à côté de la gare, 12 rue Émile-Zola."),
    # Long enough to cross the attention windows that some models have, which a short trace could miss.
    ("How long is the warranty?", _MANUAL * 9 + "The warranty lasts three years."),
]
