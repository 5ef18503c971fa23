from lineagekit.cli.app import main

main()
