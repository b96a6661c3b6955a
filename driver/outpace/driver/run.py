"""`python -m outpace.driver.run CONFIG`, which is `outpace run CONFIG` as Pace spells it."""

import sys

from outpace.driver.cli import app

if __name__ == "__main__":
    app(["run", *sys.argv[1:]], prog_name="outpace")
