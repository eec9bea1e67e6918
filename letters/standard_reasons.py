"""Reasons that a pack can pick by code, worded in every language.

Those for credit cover the ground of Regulation B's form C-1. They name what counted and never say that it was too
high or too low, which only the comparison with other applicants can show.
"""

from locales.language import marked

STANDARD_REASONS = {
    "incomplete-application": marked("Information missing from your application"),
    "references-number": marked("The number of credit references you gave"),
    "references-type": marked("The type of credit references you gave"),
    "references-verification": marked("Whether we could confirm your credit references"),
    "employment-type": marked("How regular your work is"),
    "employment-verification": marked("Whether we could confirm your job"),
    "employment-length": marked("How long you have been in your job"),
    "income": marked("Your income compared with the amount you asked for"),
    "debt-to-income": marked("Your debts compared with your income"),
    "income-verification": marked("Whether we could confirm your income"),
    "residence-length": marked("How long you have lived at your address"),
    "residence-type": marked("Your housing situation"),
    "residence-verification": marked("Whether we could confirm your address"),
    "credit-file": marked("Whether you have a credit file"),
    "credit-experience": marked("How much credit history you have"),
    "record-with-us": marked("Your payment record with us"),
    "late-payments": marked("Late payments on your credit accounts"),
    "collections": marked("Debt collection or court judgments"),
    "garnishment": marked("Wages or property taken to pay a debt"),
    "repossession": marked("Foreclosure or repossession"),
    "bankruptcy": marked("Bankruptcy"),
    "inquiries": marked("Your recent applications for credit"),
    "collateral": marked("The value or type of the security you offered"),
    "credit-use": marked("How much of your available credit you use"),
    "loan-terms": marked("The amount and length of the loan"),
    "claims": marked("Your claims"),
    "no-claims": marked("Your record of years without a claim"),
    "driving-record": marked("Your driving record"),
    "driving-experience": marked("Your age and driving experience"),
    "drivers": marked("Who drives your vehicle"),
    "vehicle": marked("Your vehicle"),
    "vehicle-use": marked("How and how far you drive"),
    "parking": marked("Where you keep your vehicle"),
    "location": marked("Where you live"),
    "deductible": marked("Your deductible"),
    "cover": marked("The coverage you chose"),
    "sum-insured": marked("The amount you insure"),
    "building": marked("The age and construction of your home"),
    "security": marked("Your alarms and other protection"),
    "natural-hazards": marked("Flood, storm and fire risk at your address"),
    "occupancy": marked("How your home is used"),
    "payment-plan": marked("How you pay"),
}
