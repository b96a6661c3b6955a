"""`python -m outpace.driver.run CONFIG`, which is `outpace run CONFIG` as Pace spells it."""

import sys

from outpace.driver.cli.commands import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
