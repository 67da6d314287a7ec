package fetch

// The papers that made the density sets.
const (
	lowdDavis        = "Lowd and Davis 2010"
	vanHaarenDavis   = "Van Haaren and Davis 2012"
	larochelleMurray = "Larochelle and Murray 2011"
)

// densitySets are benchmarks of binary density estimation, in their standard splits. Three files have no checksum,
// since our copies have their rows but perhaps not their order.
var densitySets = []Dataset{
	density("adult", "census records: 32,561 rows of 123 bits", larochelleMurray,
		"5590ab772dd51ed1b29bb972d2b416a58aee902b88be2f89b8c77f28f3e3db77",
		"dbd7472c04c648e988264b90b76dc086294958ef4b395ee916090b2b82146e59",
		lengthOnly+"6432162"),
	density("baudio", "listeners and artists: 20,000 rows of 100 bits", lowdDavis,
		"b1ec73f4aa9d4ce48b465ded865cc3d22b3f68cf6258f9e15fbef8902138add1",
		"7164d8a4943f74953f0e982002d84693fdf483e17f69e7407dc939c5ce5622fe",
		"1474f3206f1f35e099803a0f40b0cd209bdc8d787825095ef6cb23fd87ed0d05"),
	density("connect4", "positions of a board game: 67,557 rows of 126 bits", larochelleMurray,
		"1cf1f300a290a33e15f8989364dd7e87c008699c3627e05cc70a5f2dd01cafd8",
		"e4657afaf1b6880aed84b64e348d2d502b32d90ad3177bea730dd5e0384fd3b8",
		lengthOnly+"11984364"),
	density("dna", "splice junctions: 3,186 rows of 180 bits", vanHaarenDavis,
		"bb8de0ca4b6ad9b610036b7a302962ebecd4b504354b14c02c7d0bee48d207d9",
		"4b0fc89cda5eaf5c75926e281afb6af99de194a546070d5b81b524ba251f4f3f",
		"fec3ae7b26804020a9c43c99828441c5e08bb76b23719368a74ad2b09af99100"),
	density("jester", "ratings of jokes: 14,116 rows of 100 bits", lowdDavis,
		"dd93578c3359d5b234bb278bf0901c5215d83b910f7d51d7c91951a0a4c244cd",
		"91df833941e189265345898d3f63211560c2456df599f34beee8e95381ee7524",
		"346044fb561cf18f284f7e9d5896178b03048991b6ebb6f7482885fccbc16082"),
	density("mushrooms", "traits of mushrooms: 8,124 rows of 112 bits", larochelleMurray,
		"465c712c066bbbee3ccceded24bbe42b4c379df67b524e28cce9bf3a8b83f27b",
		"5a067e6854df71623415e6adc8e913cbff766637a324788882ba800907aa5385",
		"313c5f04b5d0a18bee2f2ffa264be265d09f5362aad6f714637acd9552f81aa0"),
	density("nips", "words in papers: 1,740 rows of 500 bits", larochelleMurray,
		"4d744cb1f2c725405bff6ef6878df06eafbbc2a91f0510e0f3d8a508b05ec7bb",
		"b06acd8e6a701d63d4e58b5076c11c59bcd0343fb9b1fbb5997459d3e6b8ca96",
		"48711bdaffbd43aa439679785e19d9cc80c64a157fa84eadc5dce60ee4edf7bc"),
	density("nltcs", "answers to a survey of disability: 21,574 rows of 16 bits", lowdDavis,
		"e547a7aedad1dd2f7177030881ab1b92c7e24ae5464c71a0f1f89daecaf52b30",
		"93bbbf5c6febdc9bc6e5b5bfab636f4dc0685ab2896d24b23dd267794c3bfcf6",
		"f9ffa6b74b27dc03bee3203d157ee31079e80b13be40d0c0093d635c25aed523"),
	density("ocr_letters", "handwritten letters: 52,152 rows of 128 bits", larochelleMurray,
		lengthOnly+"8230912",
		"b28ca9c39bb94fc3b0aeb3197304547bb066daaad0a1cce3da9749d068b74133",
		"63c77682a932c5e5e04a429aba8dc7db5f942a87d549a8228fa144ec5ae998fb"),
	density("pumsb_star", "census records: 16,349 rows of 163 bits", vanHaarenDavis,
		"27e610b5f9f507f94ebf8a227f8b96cc59d7eed51e06ee5d2fe8353afbc1524c",
		"6a491d1ea64eb0249dddd168fdddeef88aa21001a933eb7309603b6466187af8",
		"b2da195314ac17f9d8d171743c5f98a28ea9583332a52d34aa228ff2e11aa8e7"),
}

// density describes one of those sets by the checksums of its three files.
func density(name, summary, credit, train, valid, test string) Dataset {
	bases := []string{
		github + "arranger1044/DEBD/d5e0c95fef9e418a39feccddae5d7a7526c1e8de/datasets/" + name + "/",
		github + "UCLA-StarAI/Density-Estimation-Datasets/master/datasets/" + name + "/",
	}
	return Dataset{
		Name: "density/" + name, Summary: summary, Credit: credit,
		downloads: files(16*mib, bases,
			[2]string{name + ".train.data", train}, [2]string{name + ".valid.data", valid}, [2]string{name + ".test.data", test}),
	}
}
