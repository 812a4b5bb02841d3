from vaultmem.interfaces.cli import main

main()
