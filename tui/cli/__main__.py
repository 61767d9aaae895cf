from paretune.tui.cli.main import main

main()
