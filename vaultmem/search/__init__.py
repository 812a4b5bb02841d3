"""The only code that knows Whoosh: a disposable index of the whole vault, and two ways to ask it."""

import warnings

# Whoosh 2.7.4 warns about its own source when Python first compiles it.
warnings.filterwarnings("ignore", module=r".*[\\/]whoosh[\\/].*|whoosh\b")
