#!/usr/bin/env python
from lineage_site.cli import main

if __name__ == "__main__":
    main()
