- insert:
    - id: vaultmem
      name: dsh-vaultmem
