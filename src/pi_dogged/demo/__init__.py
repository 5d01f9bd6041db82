"""`dogged demo`: a real Pi, a scripted model and a scratch home."""
