from durak_cli.main import main

main()
