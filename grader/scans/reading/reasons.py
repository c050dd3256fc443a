"""Why a box is doubtful, in words for the marker. None of them gives a value away."""

NOT_SCANNED = "Its page has not been scanned."
UNSEEN = "This part of the page is torn, covered or out of the picture."
SCANS_DIFFER = "Its page was scanned more than once, and the scans differ."
FOR_A_PERSON = "Formulas and open answers are read by a person."

OUTSIDE = "There is ink outside the box."
FAINT = "The writing is too faint."
STREAK = "The box looks empty, but a scanner's streak runs through it."
WRITING_NEARBY = "The box is empty, but there is writing near it."
MAY_HAVE_FADED = "The box looks empty, but the scan may have lost faint writing."

NO_TICK = "There is a mark in a box, but it may not be a tick."
CANCELLED = "A tick may have been cancelled."
MANY_TICKS = "More than one option is marked."

NO_NUMBER = "It cannot be read as a number."
CROSSED_OUT = "Something may be crossed out."
UNCLEAR = "The writing is not clear enough."
UNEXPLAINED = "As read, it would lose marks, and no known mistake gives this value."
NEARLY_RIGHT = "As read, it would lose marks, but it is one character from a right answer."
CONTRADICTED = "A later answer follows from another reading of this box."
