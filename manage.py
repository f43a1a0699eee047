#!/usr/bin/env python
from paperclip_site.cli import main

if __name__ == "__main__":
    main()
