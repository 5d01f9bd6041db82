from pi_dogged.cli.main import main

main(prog_name="dogged")
