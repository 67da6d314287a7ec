package main

func Example() {
	main()
	// Output:
	// the two patterns, of 64, have over 80% of the probability: true
	// the code [2.441 0.000 0.649] gives [2.900 0.459]
}
