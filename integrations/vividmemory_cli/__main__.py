from vividmemory_cli import main

main()
