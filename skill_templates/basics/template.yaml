purpose: the everyday tasks of the product, by whatever interface its users most often use
