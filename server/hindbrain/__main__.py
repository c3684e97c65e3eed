from hindbrain.cli.main import main

main()
