"""The extension runs this module."""

import gc
import os
import sys

if __name__ == "__main__":
    status = 0
    try:
        gc.disable()  # Imports leave no garbage, and looking for it is a tenth of the start.
        from pi_dogged.feeder.main import main

        gc.freeze()
        gc.enable()
        main()
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        status = 1
    os._exit(status)  # Pi is waiting, and the thread that reads from it would block an orderly exit.
