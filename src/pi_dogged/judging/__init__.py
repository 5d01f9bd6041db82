"""`dogged judge`: the loop's verdict on work that is done already, with no worker."""
