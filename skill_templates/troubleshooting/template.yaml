purpose: diagnosing and fixing errors, from symptom to cause to fix
prefer: troubleshoot|error|fail|debug|diagnos|verbose|faq|known issue
