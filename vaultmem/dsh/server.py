from vaultmem.hosts.dsh.server import main

main()
