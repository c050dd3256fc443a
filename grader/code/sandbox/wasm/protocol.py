"""What the grader and the host process tell each other, in pickles.

The grader sends bytes for the guest, END_GUEST or CLOSE. The host sends the guest's bytes, which it
never interprets, and then the guest's exit code.
"""

import signal

END_GUEST, CLOSE = "end the guest", "close"
CRASHED = -int(signal.SIGSEGV)  # the exit code of a guest that trapped
