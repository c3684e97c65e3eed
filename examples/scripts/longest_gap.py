"""Print the longest wait between departures, given as HH:MM."""

import sys
from datetime import datetime
from itertools import pairwise

departures = sorted(datetime.strptime(argument, "%H:%M") for argument in sys.argv[1:])
if len(departures) < 2:
    sys.exit("Give at least two departures.")
earlier, later = max(pairwise(departures), key=lambda pair: pair[1] - pair[0])
print(f"{(later - earlier).seconds // 60} minutes, from {earlier:%H:%M} to {later:%H:%M}")
