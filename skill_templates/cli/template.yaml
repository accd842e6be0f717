purpose: using the product from the command line
prefer: language:bash
