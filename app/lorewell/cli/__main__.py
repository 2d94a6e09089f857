from lorewell.cli.main import main

main()
