from symrates.cli import main

main(prog_name="symrates")
