purpose: writing code against the library
prefer: language:(python|javascript|typescript|go|java|csharp|ruby|rust|php)
